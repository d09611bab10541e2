# The shapes in which providers answer, rebuilt from their docs, their source and public bug reports.
# A reply has `message` (with `finish` and `usage`), or `body` (with `status` and `headers`).

# Each gives `text`. `reasons` says that the next call gets room, and `billed` is the output tokens charged.
answers:
  plain:
    message: {content: &code "```python\nanswer()\n```"}
    text: *code
  DeepSeek, vLLM and llama.cpp, reasoning apart:
    {message: {content: *code, reasoning_content: Hm}, text: *code, reasons: true}
  Ollama, Groq and OpenRouter, reasoning apart:
    {message: {content: *code, reasoning: Hm}, text: *code, reasons: true}
  Qwen, a draft in think tags:
    message: {content: "<think>\n```python\ndraft()\n```\n</think>\n```python\nanswer()\n```"}
    text: *code
    reasons: true
  Qwen, the opening tag in the prompt:
    message: {content: "Try\n```python\ndraft()\n```\n</think>\n\n```python\nanswer()\n```"}
    text: *code
    reasons: true
  Magistral, a draft in THINK marks:
    message: {content: "[THINK]\n```python\ndraft()\n```\n[/THINK]```python\nanswer()\n```"}
    text: *code
    reasons: true
  Gemini and Gemma, a draft in thought tags:
    message: {content: "<thought>\n```python\ndraft()\n```\n</thought>```python\nanswer()\n```"}
    text: *code
    reasons: true
  a draft that is cut off:
    {message: {content: "[THINK]```python\ndraft()\n```\nBut"}, finish: length, text: "", reasons: true}
  code that prints a tag:
    message: {content: &tagged "```python\nprint('''\n<think>''')\n```"}
    text: *tagged
  Mistral, a list of parts:
    message:
      content:
        - {type: thinking, thinking: [{type: text, text: "```python\ndraft()\n```"}]}
        - {type: text, text: *code}
    text: *code
    reasons: true
  OpenAI, the cap spent unseen:
    {message: {content: ""}, finish: length, text: "", reasons: true}
  OpenAI, reasoning tokens:
    message: {content: *code}
    usage: {prompt_tokens: 9, completion_tokens: 700, completion_tokens_details: {reasoning_tokens: 690}}
    text: *code
    reasons: true
    billed: 700
  Gemini and xAI, reasoning only in the total:
    message: {content: *code}
    usage: {prompt_tokens: 9, completion_tokens: 10, total_tokens: 519}
    text: *code
    reasons: true
    billed: 510
  gpt-oss, its python tool:
    message: {content: null, tool_calls: [{function: {name: python, arguments: answer()}}]}
    finish: tool_calls
    text: *code
  gpt-oss, its container tool:
    message:
      tool_calls:
        - function: {name: container.exec, arguments: '{"cmd": ["bash", "-lc", "python - <<''PY''\nanswer()\nPY"]}'}
    finish: tool_calls
    text: *code
  gpt-oss on Groq, the call quoted in an error:
    status: 400
    body:
      error:
        message: Tool choice is none, but model called a tool
        code: tool_use_failed
        failed_generation: '{"name": "python", "arguments": answer()}'
    text: *code
  gpt-oss on Ollama, the call quoted in an error:
    status: 500
    body: {error: {message: "error parsing tool call: raw='answer()', err=invalid character 'a'"}}
    text: *code

# The server sends each while the request has `field`.
refused_fields:
  OpenAI, temperature:
    field: temperature
    status: 400
    body: {error: {message: "Unsupported value: 'temperature' does not support 0 with this model.", param: temperature}}
  OpenAI, streaming:
    field: stream
    status: 400
    body: {error: {message: Your organization must be verified to stream this model., param: stream}}
  Bedrock, stop:
    field: stop
    status: 400
    body: {message: This model doesn't support the stopSequences field. Remove stopSequences and try again.}
  OpenRouter, stop:
    field: stop
    status: 400
    body: &relayed
      error:
        message: Provider returned error
        code: 400
        metadata: {raw: '{"error": {"message": "Unsupported parameter: ''stop''", "param": "stop"}}'}
  OpenRouter, stop, inside a 200:
    {field: stop, body: *relayed}
  Mistral, stream options:
    field: stream_options
    status: 422
    body:
      message: {detail: [{loc: [body, stream_options], msg: Extra inputs are not permitted, input: {stop: 1}}]}

# The server sends each while the cap is above `most`.
caps:
  Groq:
    most: 7000
    status: 413
    body: {error: {message: "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 17400"}}
  Groq, the model's own limit:
    most: 8192
    status: 400
    body: {error: {message: "`max_tokens` must be less than or equal to `8192`"}}
  vLLM:
    most: 3000
    status: 400
    body: {error: {message: "'max_tokens' or 'max_completion_tokens' is too large: 16384."}}
  OpenRouter, low credit:
    most: 5000
    status: 402
    body: {error: {message: "This request requires more credits, or fewer max_tokens.", code: 402}}

# Each is tried again after `seconds`.
waits:
  Groq: {status: 429, body: {error: {message: Rate limit reached. Please try again in 1m2.5s.}}, seconds: 62.5}
  Gemini: {status: 429, body: [{error: {message: Quota exceeded. Please retry in 23.5s.}}], seconds: 23.5}
  a header: {status: 429, headers: {Retry-After: 90}, body: {}, seconds: 90}
  no wait named: {status: 429, body: {message: Requests rate limit exceeded}, seconds: 15}

# Each ends the question with a message that has `words`.
failures:
  OpenAI, a refusal:
    {message: {content: null, refusal: I can't help with that.}, cause: declined, words: I can't help with that.}
  Azure, a filter:
    {message: {content: ""}, finish: content_filter, cause: declined, words: content_filter}
  OpenRouter, an error inside a 200:
    {body: {error: {code: 403, message: Your input was flagged}}, words: Your input was flagged}
  OpenRouter, an error after half a reply:
    body: {choices: [{message: {content: "```python\nhalf()"}, error: {code: 502, message: Upstream closed}}]}
    words: Upstream closed
  OpenAI, no credit:
    status: 429
    body: {error: {message: You exceeded your current quota, code: insufficient_quota}}
    words: credit is spent
  llama.cpp, a prompt past the context:
    status: 400
    body: {error: {message: "the request exceeds the available context size, try increasing it"}}
    words: use a longer context
