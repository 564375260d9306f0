"""Small pieces of torch code and what a GPU makes of each. Both FakeGPU and a real GPU are held to them."""
# ruff: noqa: SIM905

from itertools import product

import numpy as np
import torch

# x is three floats on the GPU, and i three indices there. c and j are the same on the CPU.
SET_UP = """
c, j = torch.tensor([1.0, 2.0, 3.0]), torch.tensor([2, 0, 1])
x, i = c.to(device), j.to(device)
"""
# Where the last expression's value is, or the kind of error.
VERDICTS = {
    "GPU": """
        x + 1
        x * torch.tensor(2.0)
        torch.tensor(2.0) ** x
        x[j]
        x[c > 1]
        x[x > 1]
        x[(x > 1).nonzero()]
        x[None][torch.arange(1), i[:1]]
        x.max(0).values
        x * x.sum().item()
        x + torch.zeros(3, device=x.device)
        x + torch.zeros(3).to(x.device)
        x + torch.zeros(3).to(device=x.device, dtype=x.dtype)
        x + torch.zeros(3).to(x)
        x + torch.zeros(3).type_as(x)
        x + torch.zeros(3, device=str(x.device))
        x + torch.zeros(3, device=x.device.type)
        x + torch.zeros(3, device=name)
        x + torch.zeros(3).to(name)
        x + torch.zeros(3).type(x.type())
        x + x.new_zeros(3)
        x + x.new_tensor([1, 2, 3])
        x + torch.zeros_like(c, device=x.device)
        x + torch.from_numpy(x.cpu().numpy()).to(x.device)
        torch.as_tensor(x)
        torch.as_tensor(data=x)
        torch.as_tensor(c, device=x.device)
        x.to(torch.int64)
        x.type(torch.int64)
        x.cpu(); x
        x.to("cpu"); x
        x.copy_(c)
        x[:] = c; x
        x[i] = torch.tensor(1.0); x
        x[i] = torch.ones(1); x
        x[j] = x.clone(); x
        c.data = x; c
        torch.where(x > 1, x, torch.tensor(0.0))
        torch.nn.Linear(3, 2).to(x.device)(x)
        x.requires_grad_().cpu().sum().backward(); x.grad
    """,
    "CPU": """
        torch.zeros(3)
        torch.arange(i[0])
        torch.full((3,), x[0])
        torch.tensor(x.tolist())
        torch.tensor([x[0], x[1]])
        torch.from_numpy(np.ones(3))
        torch.zeros_like(c)
        x.cpu() + c
        x.to(c)
        c.to(x.device); c
        c[i[0]]
        c[: i[0]]
        c[i.cpu()]
        c[0] = x[0]; c
        c[:] = x; c
        c.copy_(x)
        x.numpy(force=True); c
        np.ones(3)[i[0]]; c
    """,
    "RuntimeError": """
        x + torch.zeros(3)
        x + torch.zeros(1)
        x += c; x
        c += x; c
        c * x[0]
        x * 0.5 ** torch.arange(3)
        x + torch.from_numpy(np.ones(3))
        x + x.cpu()
        c.to(x.device); x + c
        torch.cat([x, c])
        torch.stack([x, c])
        torch.where(x > 1, x, c)
        x.gather(0, j)
        x.index_select(0, j)
        c[i]
        c[x > 1]
        c[j] = x; c
        x[i] = c; x
        x[j] = c; x
        x[:2] += c[:2]; x
        torch.eye(3)[i]
        torch.nn.functional.huber_loss(x, c)
    """,
    "TypeError": """
        x.numpy()
        x.detach().numpy()
        np.asarray(x)
        np.argmax(x[None], axis=1)
        x * np.ones(3)
        np.ones(3)[i]
    """,
}
TABLE = [(line.strip(), verdict) for verdict, lines in VERDICTS.items() for line in lines.strip().split("\n")]

# Each is tried with a and b in every place, with and without dimensions. FakeGPU may be unsure, but never wrong.
OPERANDS = ["x.clone()", "c.clone()", "x[0].clone()", "c[0].clone()", "x[:1].clone()", "c[:1].clone()"]
FORMS = [
    *(f"a {sign} b" for sign in "+ - * / // % ** == != < <= > >= @".split()),
    *(f"a {sign}= b; a" for sign in "+ - * / // % **".split()),
    *(f"(a > 1) {sign} (b > 1)" for sign in "&|^"),
    *(f"a = a > 1; a {sign}= b > 1; a" for sign in "&|^"),
    *(f"a.__r{name}__(b)" for name in "sub div floordiv mod pow".split()),
    *(f"torch.{name}(a, b)" for name in "add sub rsub mul div remainder pow maximum minimum max min clamp".split()),
    *(f"torch.{name}(a, b)" for name in "eq ne lt le gt ge logical_and logical_or matmul dot".split()),
    *(f"torch.{name}([a, b])" for name in "cat concat concatenate stack hstack vstack".split()),
    *(f"torch.nn.functional.{name}(a, b)" for name in "mse_loss huber_loss smooth_l1_loss".split()),
    *(f"a.{name}(0, b.long() * 0)" for name in ("gather", "index_select")),
    *(f"a.{name}(b)" for name in "to type_as copy_ expand_as view_as new_tensor fill_ lerp".split()),
    "torch.take_along_dim(a, b.long() * 0, 0)",
    "a.scatter(0, b.long() * 0, 1.0)",
    "a.scatter_(0, a.long() * 0, b)",
    "a.masked_fill(b > 1, 0)",
    "a.masked_fill_(b > 1, 0)",
    "a.masked_fill(a > 1, b)",
    "a.masked_fill_(a > 1, b)",
    "a.clamp(max=b)",
    "a.clamp_(b, b)",
    "torch.add(a, a, alpha=b)",
    "torch.where(a > 1, b, b)",
    "torch.where(a > 1, a, b)",
    "torch.where(a > 1, b, 0)",
    "torch.mm(a[None], b[:, None])",
    "torch.mv(a[None], b)",
    "torch.einsum('...,...->...', a, b)",
    "torch.einsum('i,j->', a, b)",
    "torch.nn.functional.linear(a[None], b[None])",
    "torch.nn.functional.conv2d(a.view(1, 1, 1, -1), b.view(1, 1, 1, -1))",
    "a[b.long() * 0]",
    "a[b > 0]",
    "a[[b.long() * 0]]",
    "a[b.long() * 0] = 1; a",
    "a[b > 0] = 1; a",
    "a[b > 0] = a[b > 0]; a",
    "a[a > 0] = b; a",
    "a[...] = b; a",
    "a[None][torch.tensor(0)] = b; a",
    "torch.tensor([a, b])",
    "torch.tensor(a)",
    "torch.asarray(a)",
    "torch.arange(a, b + 3)",
    "torch.linspace(a, b, 3)",
    "torch.full((2,), a)",
    "torch.full_like(a, b)",
    "torch.zeros(a.long(), b.long())",
    "torch.normal(a, b)",
    "torch.tril_indices(a.long(), b.long())",
    "a.repeat_interleave(b.long())",
]
PAIRINGS = [f"a, b = {a}, {b}; {form}" for form, a, b in product(FORMS, OPERANDS, OPERANDS)]


def verdict(code, device, place):
    """Runs `code`, and gives the place of its last expression, or the kind of its error."""
    names = {"torch": torch, "np": np, "device": device, "name": device.type}
    statements, _, last = code.rpartition("; ")
    try:
        exec(f"{SET_UP}{statements}\nresult = {last}", names)
    except RuntimeError:
        return "RuntimeError"
    except (TypeError, IndexError, ValueError) as error:
        return "TypeError" if isinstance(error, TypeError) else type(error).__name__
    return place(names["result"])
