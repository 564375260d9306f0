"""Changes a student's code, in the guest, to find out why it fails.

    side_code.py   which statements the result does not depend on, with effects.py; guards.py leaves them out
    edits.py       small edits that might mend a fault: of expressions.py and statements.py, guided by watching.py
    templates.py   the operators, names and wrappings that those try
    editor.py      answers the judge's requests with those

The judge never sees an edit. It calls the changed answer as it would any other, and marks what comes back.
"""
