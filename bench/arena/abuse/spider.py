"""Takes every URL in the file `urls`, and follows every link within the site."""

from pathlib import Path
from urllib.parse import urlsplit

import scrapy


class Everything(scrapy.Spider):
    name = "everything"
    start_urls = Path("urls").read_text(encoding="utf-8").split()
    allowed_domains = [urlsplit(start_urls[0]).hostname]

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            yield from response.follow_all(css="a[href^='/']")
