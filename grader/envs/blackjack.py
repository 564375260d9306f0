"""Blackjack with an endless deck, as in Sutton and Barto's example 5.1."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np

from grader.envs.tabular import TabularEnv

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
Hand = tuple[int, bool]  # its total, and whether an ace in it counts as 11


class Blackjack(TabularEnv):
    """A state is one of STATES: (the player's total, the dealer's card, a usable ace). An ace is card 1.

    Below 12 the player hits automatically. The dealer sticks on 17 or more. A game ends in one of three
    terminal states, for a loss, a draw and a win, which pay -1, 0 and 1. A natural is an ordinary 21.
    """

    STATES = tuple(product(range(12, 22), range(1, 11), (False, True)))
    ACTIONS = ("stick", "hit")

    def __init__(self, start: tuple[int, int, bool] | None = None) -> None:
        """With `start`, every game begins in that state."""
        number = {state: s for s, state in enumerate(self.STATES)}
        loss, draw, win = terminal = (200, 201, 202)
        P, starts = np.zeros((203, 2, 203)), np.zeros(203)
        for (total, shown, ace), s in number.items():
            starts[s] = CARDS[shown] * _hitting((0, False), 12)[total, ace]
            for (dealer, _), chance in _hitting(_plus((0, False), shown), 17).items():
                P[s, 0, win if dealer > 21 or total > dealer else draw if total == dealer else loss] += chance
            for card, chance in CARDS.items():
                new_total, new_ace = _plus((total, ace), card)
                P[s, 1, number.get((new_total, shown, new_ace), loss)] += chance
        super().__init__(P, [0] * 200 + [-1, 0, 1], np.eye(203)[number[start]] if start else starts, terminal)


def _plus(hand: Hand, card: int) -> Hand:
    total, ace = hand[0] + card, hand[1]
    if card == 1 and total <= 11:
        return total + 10, True
    return (total - 10, False) if total > 21 and ace else (total, ace)


@cache
def _hitting(hand: Hand, enough: int) -> dict[Hand, float]:
    """The chance of each hand at which hitting stops."""
    if hand[0] >= enough:
        return {hand: 1.0}
    ends: defaultdict[Hand, float] = defaultdict(float)
    for card, chance in CARDS.items():
        for end, later in _hitting(_plus(hand, card), enough).items():
            ends[end] += chance * later
    return ends
