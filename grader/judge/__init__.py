"""Gives the marks. This page of names is all that an assignment's checks.py and mistakes.py need."""

from grader.course.declare import also_right, check, lend, mistake, reuse
from grader.judge.answer import Answer
from grader.judge.drivers import Drivers
from grader.judge.fits import AnyStart, AnyStepSize
from grader.judge.frequency import frequencies
from grader.judge.probes import chain_mdp, one_step_mdp, random_mdp
from grader.judge.replay import replay
from grader.judge.values import compare
from grader.sandbox.props import Lookup, Script, Stream

__all__ = [
    "Answer",
    "AnyStart",
    "AnyStepSize",
    "Drivers",
    "Lookup",
    "Script",
    "Stream",
    "also_right",
    "chain_mdp",
    "check",
    "compare",
    "frequencies",
    "lend",
    "mistake",
    "one_step_mdp",
    "random_mdp",
    "replay",
    "reuse",
]
