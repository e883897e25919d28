"""Results as a Markdown table and as a chart."""

from html import escape

from .suite import Results

WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 680, 120, 480, 22


def table(results: list[Results]) -> str:
    measures = dict.fromkeys(measure for result in results for measure in result.figures)
    rows = [
        ["Measure", *(result.title for result in results)],
        ["---"] * (len(results) + 1),
        *([measure, *(result.figures.get(measure, "") for result in results)] for measure in measures),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def chart(results: list[Results]) -> str:
    """Bars on one linear scale, grouped by engine."""
    longest = max(seconds for result in results for seconds in result.seconds.values())
    shapes, y = [], 0
    for result in results:
        y += ROW_HEIGHT + 6
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{escape(result.title)}</text>')
        for name, seconds in result.seconds.items():
            y += ROW_HEIGHT
            length = BAR_WIDTH * seconds / longest
            colour = "#0969da" if name == "sql-discover" else "#afb8c1"
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{y - 13}" width="{length:.1f}" height="16" fill="{colour}"/>',
                f'<text x="{LABEL_WIDTH + length + 6:.1f}" y="{y}">{seconds:.1f} s</text>',
            ]
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 18}" '
                'font-family="sans-serif" font-size="13" fill="#1f2328">'
            ),
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
