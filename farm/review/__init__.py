"""A batch's results for people and CI: the review page, JUnit XML and a Markdown summary."""

from farm.review.junit_xml import junit
from farm.review.page import content_security_policy, render_page, write_report
from farm.review.summary import markdown

__all__ = ["content_security_policy", "junit", "markdown", "render_page", "write_report"]
