"""The first screen's words: a headline, and a short answer to each question that a committee asks."""

from typing import NamedTuple

from fairstakes.report import consequences, recommendation, worse_off
from fairstakes.report.document import Document


class Answer(NamedTuple):
    """`lead` is the answer in a few words, and `detail` its grounds."""

    question: str
    lead: str
    detail: str

    def __str__(self) -> str:
        return f"{self.question}: {self.lead} {self.detail}".rstrip()


def headline(document: Document) -> str:
    """The finding, then what came of the search."""
    return f"{worse_off.in_brief(document)} {recommendation.in_brief(document)}".rstrip()


def answers(document: Document) -> list[Answer]:
    """In the order to be read. A question that does not arise is left out."""
    asked = {
        "Who is worse off": worse_off.who_is_worse_off(document),
        "What drives it": worse_off.what_drives_it(document),
        "What we recommend": recommendation.what_to_do(document),
        "What it costs": consequences.cost(document),
        "Who is harmed": consequences.harm(document),
        "How sure it is": consequences.robustness(document),
    }
    return [
        Answer(question, sentences[0], " ".join(filter(None, sentences[1:])))
        for question, sentences in asked.items()
        if sentences
    ]
