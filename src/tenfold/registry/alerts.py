"""Telling the user's webhook about a run that needs them."""

import html
import logging
import os
from urllib.parse import urlsplit

from tenfold.config.addresses import is_loopback
from tenfold.config.project import Project

log = logging.getLogger(__name__)
_LONGEST_TEXT = 3_000
_TIMEOUT_SECONDS = 10
_SLACK_HOSTS = {"hooks.slack.com", "hooks.slack-gov.com"}


def send_alert(project: Project, text: str) -> bool:
    """Posts `{"text": ...}`, as Slack's incoming webhooks want it. False unless it arrived."""
    alerts = project.settings.alerts
    address = os.environ.get(alerts.webhook_env or "") or alerts.webhook
    if not address:
        if alerts.webhook_env:
            log.warning("No alert was sent, because %s is not set.", alerts.webhook_env)
        return False
    import httpx

    # httpx logs each address at INFO, and a webhook's address is its password.
    requests_log = logging.getLogger("httpx")
    requests_log.addFilter(_drop)
    try:
        # With a transport of ours, httpx sets up no other proxy, which it might not support.
        with httpx.Client(transport=httpx.HTTPTransport(proxy=_proxy_for(address))) as client:
            response = client.post(
                address, json=alert_body(address, text), timeout=_TIMEOUT_SECONDS
            )
        problem = None if response.is_success else f"status {response.status_code}"
    except ImportError:
        problem = "a SOCKS proxy needs httpx[socks]"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        problem = type(error).__name__
    finally:
        requests_log.removeFilter(_drop)
    if problem:
        log.warning("The alert was not delivered (%s); the next run will try again.", problem)
    return problem is None


def alert_body(address: str, text: str) -> dict[str, object]:
    """Slack alone gets `mrkdwn`, since Google Chat refuses a field that it does not know."""
    # Both read <...> as a link or a mention, whatever `mrkdwn` says.
    body: dict[str, object] = {"text": html.escape(text[:_LONGEST_TEXT], quote=False)}
    return body | {"mrkdwn": False} if urlsplit(address).hostname in _SLACK_HOSTS else body


def _proxy_for(address: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(address) or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _drop(record: logging.LogRecord) -> bool:
    return False
