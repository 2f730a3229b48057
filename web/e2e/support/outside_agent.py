"""Plays an outside agent with the official Python client, and prints each step as a line of JSON."""

import asyncio
import json
import sys

from mcp import Client
from mcp.client.oauth import BrowserAuth


def report(**step):
    print(json.dumps(step), flush=True)


async def open_url(url):
    report(open=url)


async def main(server):
    async with Client(server, auth=BrowserAuth("Python agent", open_url=open_url)) as client:

        async def call(name, **arguments):
            return json.loads((await client.call_tool(name, arguments)).content[0].text)

        report(tools=[tool.name for tool in (await client.list_tools()).tools])
        report(read=await call("crm_get_account", id="c1"))
        proposal = (await call("crm_updateAccount", id="c1", city="Suzhou"))["proposal"]
        report(link=proposal["url"])
        outcome = await call("countersign_proposal_status", id=proposal["id"], waitSeconds=40)
        report(state=outcome["proposal"]["items"][0]["state"])


asyncio.run(main(sys.argv[1]))
