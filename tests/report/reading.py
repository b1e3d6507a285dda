"""Reading a page as a person sees it."""


def first_screen(page):
    """The words that are wholly in view before any scrolling."""
    return " ".join(
        page.evaluate(
            """() => [...document.querySelectorAll('h2, dd, th, td, p')]
            .filter(part => part.checkVisibility() && part.getBoundingClientRect().bottom <= innerHeight)
            .map(part => part.innerText).join(' ')"""
        ).split()
    )
