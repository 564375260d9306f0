"""rlgrade: marks reinforcement-learning notebooks. docs/design.md shows how the parts fit."""
