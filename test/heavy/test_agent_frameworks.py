"""The recipes of docs/clients.md, each in the environment that its framework needs, with a scripted model."""

import os
import re
import subprocess

import pytest

from cluster import CHECKOUT
from recipes import FIX, agent_environment, code_blocks, load_pix

# Each model makes these calls one by one, and then answers with all that the tools said.
CALLS = [
    ("describe", {"pattern": "a.b.c.d"}),
    ("describe", {"pattern": "analytics.*"}),
    ("query", {"sql": "SELECT city FROM customers LIMIT 3"}),
    ("query", {"sql": "SELECT city FROM analytics.customers_v ORDER BY id LIMIT 3"}),
    ("query", {"sql": "SELECT nme FROM analytics.customers_v LIMIT 1"}),
    ("query", {"sql": "SELECT cty FROM analytics.customers_v LIMIT 1"}),
]

OPENAI_AGENTS = """
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

def answer(call):
    assert "validate" in call.system_instructions
    return [assistant_message(str([item["output"] for item in call.input if "output" in item]))]

steps = [[function_call(*call, call_id=str(number))] for number, call in enumerate(CALLS)]
model = ScriptedModel([*steps, ModelStep.respond(answer)])
"""

PYDANTIC_AI = """
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

def respond(messages, _):
    heard = [part.content for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]
    return ModelResponse([ToolCallPart(*CALLS.pop(0)) if CALLS else TextPart(str(heard))])

model = FunctionModel(respond)
"""

CREWAI = """
import json
from crewai import BaseLLM

class Scripted(BaseLLM):
    def call(self, messages, *_, **__):
        if not CALLS:
            heard = [each["content"].partition("Observation:")[2] for each in messages if each["role"] == "assistant"]
            heard = str(heard).replace("Final Answer", "")  # crewai adds a reminder of the format
            return f"Thought: Done.\\nFinal Answer: {heard}"
        name, arguments = CALLS.pop(0)
        return f"Thought: Next.\\nAction: {name}\\nAction Input: {json.dumps(arguments)}"

    def supports_function_calling(self):
        return False

model = Scripted(model="scripted")
"""

LANGCHAIN = """
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        heard = [message.text for message in messages if isinstance(message, ToolMessage)]
        calls = [{"name": name, "args": args, "id": str(len(heard))} for name, args in CALLS[len(heard) :][:1]]
        message = AIMessage("" if calls else str(heard), tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])

model = Scripted()
"""

NO_REPORTS = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "OTEL_SDK_DISABLED": "true",
}

# In case a framework heeds none of those. libpq does not use Python's sockets.
NO_NETWORK = """
import os, sys

def forbid_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("the recipe tried to use the network:", arguments, file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(forbid_network)
"""


@pytest.fixture(scope="module")
def pix(start_module_cluster):
    return load_pix(start_module_cluster())


@pytest.mark.parametrize(
    ("heading", "venv", "model"),
    [
        pytest.param("OpenAI Agents SDK", "all-venv", OPENAI_AGENTS, id="openai-agents"),
        pytest.param("pydantic-ai", "all-venv", PYDANTIC_AI, id="pydantic-ai"),
        pytest.param("crewai", "crewai-venv", CREWAI, id="crewai"),
        pytest.param("langchain-mcp-adapters", "crewai-venv", LANGCHAIN, id="langchain-mcp-adapters"),
    ],
)
def test_recipe(pix, tmp_path, heading, venv, model):
    [(_, recipe)] = code_blocks("clients.md", heading)
    (tmp_path / "agent.py").write_text("\n".join([NO_NETWORK, f"CALLS = {CALLS}", model, recipe]))
    programs = CHECKOUT / "build" / venv / "bin"
    environment = agent_environment(pix.port, str(pix.home)) | NO_REPORTS
    environment |= {"HOME": str(tmp_path), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    done = subprocess.run(
        [programs / "python", "agent.py"], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    # The budget holds: one of the last two failures is final.
    heard = [
        "invalid pattern",
        "pix_transactions",
        FIX,
        "1 attempt left",
        "Manaus",
        "Fortaleza",
        "stop and tell the user",
    ]
    assert re.search(".*".join(heard), done.stdout, re.DOTALL), done.stdout
