"""One self-contained page with the papers' figures for a model."""

import base64
import io
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from tracker.data.example import Example
from tracker.data.examples import load_examples
from tracker.errors import TrackerError
from tracker.evaluate.report import data_figures, drawing, model_figures
from tracker.evaluate.score import check_points
from tracker.evaluate.summary import describe, summarise_model
from tracker.files import atomic
from tracker.model.model import Model

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #202124; background: white;
  max-width: 60em; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em } img { max-width: 100% } pre { background: #f4f5f7; padding: 1em; overflow-x: auto }
table { border-collapse: collapse }
td, th { text-align: left; padding: .2em 1em; border-bottom: 1px solid #ddd }
"""
_NEEDS_DATA = "<p><em>Pass <code>--data FOLDER</code> to draw this from the examples.</em></p>"


def _image(figure: drawing.Figure) -> str:
    png = io.BytesIO()
    drawing.save(figure, png)
    return f'<img alt="" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


def _outlier_table(data: data_figures.Survey) -> str:
    rows = [
        f"<tr><td>{index + 1}<td>{escape(data.examples[index].name)}<td>{kind} {mode + 1}<td>{score:+.1f}"
        for kind, scores in (("Shape", data.shape_scores), ("Texture", data.texture_scores))
        for index, mode, score in data_figures.outliers(scores)
    ]
    return f"<table><tr><th>Example<th>File<th>Mode<th>Standard deviations{''.join(rows)}</table>"


def _sections(model: Model, data: data_figures.Survey | None) -> Iterator[tuple[str, str, str]]:
    """Each section's heading, text and figures."""
    source = "the examples" if data else "the kept modes"
    yield "Mesh", "The mean shape and its triangles (Stegmann's figure 3).", _image(model_figures.mesh(model))
    yield (
        "Point scatter",
        "How far each landmark varies once pose is removed (figures 4 and 6).",
        _image(model_figures.point_spread(model))
        + (_image(data_figures.scatter(model, data)) if data else _NEEDS_DATA),
    )
    covariances = data_figures.covariance(data) if data else model_figures.covariance(model.shape)
    yield (
        "Correlations",
        f"Between the landmarks, from {source} (figure 5).",
        _image(model_figures.correlations(covariances)),
    )
    yield (
        "Scree plots",
        "Each mode's share of the variance (figures 7 and 11).",
        _image(model_figures.scree(model)),
    )
    yield (
        "Parallel analysis",
        "A mode is real if it beats the same mode of data scrambled between the examples (figure 18). "
        f"The texture's uses at most {data_figures.MAX_TEXTURES} examples.",
        _image(data_figures.parallel_analysis(model, data)) if data else _NEEDS_DATA,
    )
    for kind, number in ("shape", 8), ("texture", 12), ("combined", 15):
        text = f"The first modes at ±3 standard deviations (figure {number})."
        yield f"{kind.capitalize()} modes", text, _image(model_figures.modes(model, kind))
    yield (
        "Texture variance",
        f"From {source}; black is high (figure 14). A dark patch may want a landmark of its own.",
        _image(model_figures.texture_variance(model, data.textures if data else None)),
    )
    yield (
        "Outliers",
        "The examples furthest along one of the first five modes (figures 7 and 11). Check their labels.",
        _image(data_figures.principal_scores(data)) + _outlier_table(data) if data else _NEEDS_DATA,
    )
    yield (
        "Predicted against true displacement",
        "Mean and standard deviation; the dashed line is a perfect prediction (figure 16). A model with a "
        "pixel stage applies it once, and any other runs its whole search.",
        _image(data_figures.predictions(model, data.examples)) if data else _NEEDS_DATA,
    )
    yield (
        "Fit criterion against displacement",
        "Wang's reconstruction error, a line for each of up to eight examples (Wang's figure 1).",
        _image(data_figures.criterion(model, data.examples)) if data else _NEEDS_DATA,
    )


def report(model: Model, name: str, examples: Sequence[Example] = ()) -> str:
    """The HTML page. The figures that need `examples` are left out, with a note, if there are none."""
    if examples:
        check_points(model, examples[0])
        if len(examples) < 3:
            raise TrackerError("the report's statistics need at least 3 examples: add more, or omit --data")
    sections = _sections(model, data_figures.survey(model, examples) if examples else None)
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(name)}</title><style>{_STYLE}</style><h1>{escape(name)}</h1>",
            f"<pre>{escape(describe(summarise_model(model)))}</pre>",
            *(f"<h2>{heading}</h2><p>{text}</p>{figures}" for heading, text, figures in sections),
            "</html>\n",
        ]
    )


def write_report(model: Model, name: str, data: Path | None, path: Path, *, force: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise TrackerError(f"the report is a web page: name it {path.stem}.html")
    with atomic(path, force=force) as partial:
        page = report(model, name, load_examples([data], skip_bad=True)[0] if data else ())
        partial.write_text(page, "utf-8", "replace")
