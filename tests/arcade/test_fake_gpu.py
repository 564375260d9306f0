import pytest
import torch
from arcade.expressions import TABLE, verdict

from grader.arcade.fake_gpu import DEVICE, FakeGPU


@pytest.mark.parametrize("code, expected", TABLE)
def test_the_verdict_is_a_real_gpus(code, expected):
    with FakeGPU() as gpu:
        assert verdict(code, DEVICE, gpu.place) == expected


def test_a_default_device_is_respected():
    with FakeGPU() as gpu, torch.device(DEVICE):
        assert gpu.place(torch.ones(2, device=DEVICE) + torch.ones(2)) == "GPU"


def test_nothing_is_known_of_an_earlier_tensor():
    with FakeGPU():
        earlier = torch.ones(2)
    with FakeGPU() as gpu:
        assert gpu.place(earlier) is None and gpu.place(earlier + torch.ones(2, device=DEVICE)) == "GPU"


def test_torch_is_put_back_after_an_error():
    from_numpy = torch.from_numpy
    with pytest.raises(TypeError, match=r"\.cpu\(\)"), FakeGPU():
        torch.ones(2, device=DEVICE).numpy()
    assert torch.from_numpy is from_numpy and torch.ones(2, device=DEVICE).numpy().all()
