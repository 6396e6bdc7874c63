"""What each app needs to be told, to send a fix every second."""

import base64
import json
from typing import Literal
from urllib.parse import quote, urlencode

App = Literal["traccar", "osmand", "gpslogger", "owntracks", "overland"]

INSTRUCTIONS: dict[App, str] = {
    "traccar": "In Traccar Client, open Settings and scan this code. It tracks, but cannot warn.",
    "osmand": "In OsmAnd's Trip recording settings, paste this as the Online tracking address, set "
    "both intervals to 1 s, and start recording. It tracks, but cannot warn.",
    "gpslogger": "Scan this, and open it in GPSLogger. It tracks, but cannot warn.",
    "owntracks": "In OwnTracks, allow external configuration, then scan this with the camera. On "
    "Android, turn on sound and vibration for its Events notifications.",
    "overland": "Scan this, and open it in Overland. It tracks, but cannot warn.",
}


def set_up_link(app: App, base_url: str, token: str, device_id: int) -> str:
    address = f"{base_url}/in/{app}"
    match app:
        case "traccar":
            # Without a buffer it loses fixes, but never keeps a fresh one waiting behind old ones.
            pace = "accuracy=highest&distance=0&interval=1&stop_detection=false&wakelock=true"
            return f"{address}/{token}?id={device_id}&{pace}&buffer=false"
        case "osmand":
            fields = "lat={0}&lon={1}&timestamp={2}&accuracy={3}&speed={5}&bearing={6}"
            return f"{address}/{token}?{fields}"
        case "gpslogger":
            return f"gpslogger://properties/{address}/{token}/banksman.properties"
        case "overland":
            return "overland://setup?" + urlencode(
                {"url": address, "token": token, "device_id": device_id}
            )
    configuration = {
        "_type": "configuration",
        "mode": 3,
        "url": address,
        "auth": True,
        "username": f"device{device_id}",
        "password": token,
        "deviceId": "phone",
        "tid": f"{device_id % 100:02}",
        "monitoring": 2,
        "moveModeLocatorInterval": 1,
        "locatorDisplacement": 0,
        "locatorInterval": 1,
        "adapt": 0,
        "downgrade": 0,
        "extendedData": True,
    }
    packed = base64.b64encode(json.dumps(configuration, separators=(",", ":")).encode())
    return f"owntracks:///config?inline={quote(packed, safe='')}"


def gpslogger_properties(base_url: str, token: str) -> str:
    fields = "lat=%LAT&lon=%LON&time=%TIME&acc=%ACC&spd=%SPD&dir=%DIR&batt=%BATT"
    settings = {
        "log_customurl_enabled": "true",
        "log_customurl_url": f"{base_url}/in/gpslogger/{token}?{fields}",
        "log_customurl_method": "GET",
        "log_customurl_discard_offline_locations_enabled": "false",
        "time_before_logging": "1",
        "keep_fix": "true",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())
