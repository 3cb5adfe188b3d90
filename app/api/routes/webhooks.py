"""WooCommerce's webhooks, which cannot carry a key and are signed instead."""

import re

from fastapi import APIRouter, HTTPException, Request

from app.api.decoding import read_body
from app.api.dependencies import ServiceDep, SettingsDep
from app.api.openapi import answers
from app.api.routes.writes import ONE_ACCEPTED, Accepted, accept
from app.api.routing import ApiRoute
from app.files.platforms.woocommerce_webhooks import signed_by, webhook_records

router = APIRouter(prefix="/v1", tags=["Webhooks"], route_class=ApiRoute)
_PING = re.compile(rb"webhook_id=\d+")


@router.post(
    "/webhooks/woocommerce",
    summary="Take a WooCommerce order or product webhook",
    responses=answers(ONE_ACCEPTED, 401, 404, 413, 503),
)
async def woocommerce(request: Request, service: ServiceDep, settings: SettingsDep) -> Accepted:
    """
    WooCommerce signs the body with `ALSOBOUGHT_WOOCOMMERCE_SECRET`; without that setting this call
    is off. The ping, and a signed body that does not fit its topic, get a 200 and change nothing,
    since WooCommerce switches off a webhook that keeps failing.
    """
    secret = settings.woocommerce_secret
    if secret is None:
        raise HTTPException(404, "webhooks are off; set ALSOBOUGHT_WOOCOMMERCE_SECRET")
    body = await read_body(request)
    signature = request.headers.get("x-wc-webhook-signature")
    if signature is None and _PING.fullmatch(body):
        return {"accepted": 0}
    if not signed_by(secret.get_secret_value(), body, signature or ""):
        raise HTTPException(401, "the signature does not match ALSOBOUGHT_WOOCOMMERCE_SECRET")
    topic = request.headers.get("x-wc-webhook-topic", "")
    records = webhook_records(topic, body, settings.woocommerce_statuses)
    return await accept(service, records)
