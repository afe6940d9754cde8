import doctest


def test_the_python_apis_examples_print_what_the_page_says(pytestconfig):
    page = pytestconfig.rootpath / "docs" / "python-api.md"
    outcome = doctest.testfile(str(page), module_relative=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted > 20
    assert outcome.failed == 0
