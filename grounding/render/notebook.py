from grounding.results.answers import Result


def as_png(result: Result) -> bytes:
    from grounding.render.figures import of_result  # matplotlib is slow to import, and few callers draw

    return of_result(result)
