"""From files on disk to the statements that each answer needs.

discover.py, choose.py and pick.py run in the grader. reader.py and all that it imports run in a guest, so
a hostile file meets the sandbox's limits before any of it is parsed. copies.py parses too, in a
worker process under limits of its own.
"""
