import pytest

from benchmarks.radiomics.exams import real_exam


@pytest.fixture(scope="session")
def exam(real_data):
    return real_exam(real_data, "0000")
