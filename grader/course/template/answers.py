# %% valid steady_value: the closed form
def steady_value(reward, gamma, steps):
    return reward * steps if gamma == 1 else reward * (1 - gamma**steps) / (1 - gamma)
