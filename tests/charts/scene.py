import vl_convert


def drawn(chart, kind):
    """The marks of one kind, as Vega lays them out."""

    def search(node):
        if node.get("role") == "mark":
            yield from node["items"] if node["marktype"] == kind else ()
        else:
            for item in node.get("items", ()):
                yield from search(item)

    return list(search(vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]))
