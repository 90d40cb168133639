from grounding.results.answers import Result


def as_png(result: Result) -> bytes:
    from grounding.render.figures import answer_png  # matplotlib is slow to import, and few callers draw

    return answer_png(result)
