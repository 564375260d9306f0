# %% [markdown]
# # A new assignment
#
# Say here what students will be able to do by the end. Answers are found by their function's name.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## The horizon
#
# A reward $r$ at each of $n$ steps is worth $r\,(1 + \gamma + \dots + \gamma^{n-1})$ at the start.
#
# **Task.** Return that value. `gamma` may be anything from 0 to 1, and `steps` may be 0.


# %% points=90
def steady_value(reward: float, gamma: float, steps: int) -> float:
    # BEGIN SOLUTION
    return reward * sum(gamma**t for t in range(steps))
    # END SOLUTION


# %% tags=["self-check"]
np.testing.assert_allclose(steady_value(4.0, 0.5, 3), 7.0)

# %% tags=["experiment"]
for gamma in (0.8, 0.9, 0.95):
    plt.plot([steady_value(1.0, gamma, steps) for steps in range(80)], label=f"Discount {gamma}")
plt.xlabel("Steps")
plt.ylabel("Value of a reward of 1 at each step")
plt.legend()
plt.show()

# %% [markdown] question="horizon_question" points=10
# At what height does each curve level off, and why?
#
# BEGIN SOLUTION
# At 1 / (1 - gamma) (5 points), which is the sum of the whole geometric series (5 points).
# END SOLUTION
