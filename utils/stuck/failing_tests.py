"""The lines by which test runners report a failure, which still show when `| tail` hides the exit status."""

import re

_FAILURE_LINES = (
    r"(?:--- )?FAIL(?:ED|URES?)?(?:$|[\s:!])",  # go, jest, vitest, pytest, unittest, PHPUnit
    r"(?:\(fail\)|not ok \d+(?!.*# (?:TODO|SKIP))|ERROR \S+(?:::|\.py\b)|ERRORS!$)",  # bun, TAP, pytest
    r"(?:test result: FAILED|error: test failed|Failed! +-|The following tests FAILED)",  # cargo, .NET, CTest
    r"\[ *(?:FAILED|FAIL) *\]|.{0,60}\b(?:BUILD FAIL(?:ED|URE)|TEST FAILED|Some tests failed)\b",
    # A count that is not zero, on a line of totals: most runners.
    r"(?:=+ |Tests?(?: Suites| Files)?:? +|Summary \[.*\] )?(?:\d+ [\w ]+[,:|] *)*[1-9]\d* (?:tests? )?"
    r"(?:fail(?:ed|ing|ures?)?(?=$|[,.|;]| \(| \|| in \d)|errors? in \d[\d.]*s)",
    r"(?:Executed |DONE )?\d+%? (?:tests?|runs|examples|of \d+)\b.{0,60}"
    r"\b[1-9]\d* (?:tests )?(?i:fail|error)",
    # What is left when `tail` keeps only the words of make, npm, tox or prove.
    r"(?:npm ERR!|npm error|ELIFECYCLE) +Test failed|make\S* \*\*\* \[.*(?:test|check).*\] Error|\w+: FAIL\b",
    r"!+ Interrupted: \d+ error|\[error\] Failed: ",  # pytest, sbt
    r"Tests(?: run)?: \d+.*\b(?:Failures|Errors): [1-9]|[#ℹ] fail [1-9]",  # JUnit, PHPUnit, node --test
)


def reports_failing_tests(output: str) -> bool:
    plain = re.sub(r"\x1b\[[\d;]*m", "", output[-100_000:]).replace("\r", "\n")
    # A task runner may put its task's name before each line.
    prefix = r"^[ \t]*(?:\[[\w:. -]{1,40}\] +|[\w@/-]{1,60}:[\w:-]{1,30}: +)?"
    return bool(re.search(f"{prefix}(?:{'|'.join(_FAILURE_LINES)})", plain, re.MULTILINE))
