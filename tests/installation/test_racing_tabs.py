from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from tests.installation.scenes import arrange, edit, readers

TABS = 6


def test_of_requests_that_arrive_together_none_overwrites_another(installation):
    arrange(installation, "opened(readers=1, source=filled_cohort(20))")
    with installation.web.serving("serve", "--no-workers"), ThreadPoolExecutor(TABS) as pool:
        ((visitor, cases),) = readers(installation)

        def together(case, requests):
            def send(action, writer, number):
                return visitor.post(f"{case}{action}/", json=edit(number) | {"writer": writer}).status_code

            return list(pool.map(send, *zip(*requests, strict=True)))

        def stored(case):
            rows = installation.query("SELECT assignment_id, writer, number FROM reading_revision ORDER BY 3")
            return [(writer, number) for pk, writer, number in rows if str(UUID(str(pk))) in case]

        for case in cases:
            statuses = together(case, [("draft", f"tab{number}", number) for number in range(1, TABS + 1)])
            assert sorted(statuses) == [200] + [409] * (TABS - 1)
            first = statuses.index(200) + 1
            writer = f"tab{first}"
            assert stored(case) == [(writer, first)]

            actions = ["draft", "draft", "draft", "submit", "draft"]
            *earlier, submission, later = together(
                case, [(one, writer, 10 + n) for n, one in enumerate(actions)]
            )
            assert set(earlier) <= {200, 410}
            assert (submission, later, stored(case)[-1][1]) in [(200, 410, 13), (409, 200, 14)]
