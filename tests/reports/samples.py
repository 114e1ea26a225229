NAMES = ["audit", "planned", "accepted", "replay", "unchanged", "changed", "decade", "awkward", "volume", "stopped"]
NAMES += ["drill", "verify", "migrate", "large"]

# Would be an element, a link, a cell's end, emphasis or a mention in some format, were it not escaped.
AWKWARD = "\"'></td><img src=x onerror=alert(1)> ]]> &amp; | *a* _b_ `c` [d](e) @f www.example.com 日本"
