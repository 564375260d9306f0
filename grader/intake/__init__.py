"""From files on disk to the statements that each answer needs.

    who handed in what      discover.py, with files.py and downloads.py; roster.py, dates.py and matching.py
    which notebook          choose.py and pick.py
    what each answer needs  reader.py, with notebook.py, syntax.py, newer.py, names.py, plan.py and written.py
    the gradebook's copy    copies.py

The reader runs in a guest, so a hostile file meets the sandbox's limits before any of it is parsed. copies.py parses
too, in a worker process under limits of its own.
"""
