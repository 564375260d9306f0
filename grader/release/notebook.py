"""A master as a Jupyter notebook, for students or with its answers."""

from typing import Any

from nbconvert import NotebookExporter
from nbconvert.preprocessors import TagRemovePreprocessor
from nbformat import v4

from grader.course.master import Master

FORMAT = 1


def notebook(master: Master, solved: bool = False) -> Any:
    """Every cell, staff's too. Ids follow position, so that the same master always gives the same file."""
    makers: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    cells = [
        makers[cell.kind](
            cell.source if solved else cell.released,
            id=f"cell-{number}",
            metadata={"tags": list(cell.tags)} if cell.tags else {},
        )
        for number, cell in enumerate(master.cells, 1)
    ]
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
        "rlgrade": {"assignment": master.path.parent.name, "format": FORMAT},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def exported(node: Any) -> str:
    """The text of the .ipynb file, without the cells that are tagged for staff."""
    exporter = NotebookExporter(preprocessors=[TagRemovePreprocessor(remove_cell_tags={"staff"})])
    text: str = exporter.from_notebook_node(node)[0]
    return text
