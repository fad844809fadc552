"""A batch as JUnit XML, one test case a job."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from farm.model.result import BatchResult, Status
from farm.review.findings import Finding, batch_problem, grouped_findings

_ELEMENTS: dict[Status, str] = {
    "broken": "failure",
    "changed": "failure",
    "missing": "failure",
    "failed": "error",
    "cancelled": "skipped",
    "unfinished": "skipped",
}
# XML 1.0 cannot hold these even as references, and ElementTree writes them unchecked.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Jenkins and GitLab read this marker in a case's output as the path of a file to publish.
_ATTACHMENT = "[[ATTACHMENT|"


def junit(batch: BatchResult) -> str:
    """The document, to be saved as UTF-8."""
    name = batch.suite or "farm"
    root = Element("testsuites", name=name)
    suite = SubElement(root, "testsuite", name=name)
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="batch", value=batch.batch)
    if problem := batch_problem(batch):
        # Without a case of its own, a batch that failed or stopped early would read as a pass.
        case = SubElement(suite, "testcase", classname=name, name="batch", time="0")
        SubElement(case, "error", type=batch.state, message=problem)
    suite.extend(_case(name, finding) for group in grouped_findings(batch) for finding in group)
    if batch.warnings:
        SubElement(suite, "system-err").text = "\n".join(batch.warnings)

    cases = suite.findall("testcase")
    for element in (root, suite):
        element.set("tests", str(len(cases)))
        element.set("failures", str(len(suite.findall("testcase/failure"))))
        element.set("errors", str(len(suite.findall("testcase/error"))))
        element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    indent(root)
    document = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document.replace(_ATTACHMENT, "[[ ATTACHMENT|")}\n'


def _case(suite: str, finding: Finding) -> Element:
    seconds = sum(finding.job.stage_seconds.values()) if finding.job else 0
    case = Element("testcase", classname=suite, name=finding.label, time=f"{seconds:.3f}")
    if tag := _ELEMENTS.get(finding.status):
        outcome = SubElement(case, tag, message=finding.reason)
        if tag != "skipped":
            outcome.set("type", finding.status)
            outcome.text = _details(finding)
    elif finding.status != "same":
        SubElement(case, "system-out").text = _details(finding)
    return case


def _details(finding: Finding) -> str:
    lines = [f"{finding.status}: {finding.reason}"]
    if job := finding.job:
        lines += [f"URL: {job.url}", f"Job: {job.id}"]
        if job.error and job.error.message != finding.reason:
            lines.append(f"Error: {job.error.message}")
        if job.comparison:
            lines += [f"At {each.at_seconds:.2f} s: {each.summary}" for each in job.comparison.differences]
            lines += [f"Suggested mask: {selector}" for selector in job.comparison.suggested_masks]
        lines += [f"Warning: {warning}" for warning in job.warnings]
    return "\n".join(lines)
