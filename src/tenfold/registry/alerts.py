"""Telling the user's webhook about a run that needs them."""

import html
import logging
import os

from tenfold.config.project import Project

log = logging.getLogger(__name__)
_LONGEST_TEXT = 3_000
_TIMEOUT_SECONDS = 10


def send_alert(project: Project, text: str) -> bool:
    """Posts `{"text": ...}`, as Slack's incoming webhooks want it. False unless it arrived."""
    alerts = project.settings.alerts
    address = os.environ.get(alerts.webhook_env or "") or alerts.webhook
    if not address:
        if alerts.webhook_env:
            log.warning("No alert was sent, because %s is not set.", alerts.webhook_env)
        return False
    import httpx

    # Slack reads <...> as a link or a mention, whatever `mrkdwn` says.
    body = {"text": html.escape(text[:_LONGEST_TEXT], quote=False), "mrkdwn": False}
    # httpx logs each address at INFO, and a webhook's address is its password.
    requests_log = logging.getLogger("httpx")
    requests_log.addFilter(_drop)
    try:
        response = httpx.post(address, json=body, timeout=_TIMEOUT_SECONDS)
        problem = None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        problem = type(error).__name__
    finally:
        requests_log.removeFilter(_drop)
    if problem:
        log.warning("The alert was not delivered (%s); the next run will try again.", problem)
    return problem is None


def _drop(record: logging.LogRecord) -> bool:
    return False
