from made_up_class import room  # noqa: F401  (a fixture)
