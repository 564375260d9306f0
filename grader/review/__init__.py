"""The local web page of `rlgrade review`.

server.py   the address, the token and the headers
pages.py    what each page shows, from written.py, groups.py and similar.py
actions.py  what each form records
helper.py   runs render.py, which turns students' text into HTML, in another process and under limits
"""
