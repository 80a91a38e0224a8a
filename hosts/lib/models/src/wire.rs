//! The requests and replies of each service.

use serde_json::{Value, json};

use crate::http::Request;
use crate::{Answer, Api, MODEST_MAX_TOKENS, Model, Tokens, Trouble, USUAL_MAX_TOKENS};

pub fn request(model: &Model, key: Option<&str>, system: Option<&str>, message: &str) -> Result<Request, Trouble> {
    if let (None, None, Some(variable)) = (key, &model.base_url, model.key_variable()) {
        return Err(Trouble::Denied(format!("{variable} is not set")));
    }
    let url = |usual: &str, route: &str| {
        format!("{}{route}", model.base_url.as_deref().unwrap_or(usual).trim_end_matches('/'))
    };
    let user = json!({ "role": "user", "content": message });
    let chat: Vec<_> =
        system.map(|text| json!({ "role": "system", "content": text })).into_iter().chain([user.clone()]).collect();
    let mut headers = Vec::from_iter(key.map(|key| match model.api {
        Api::Anthropic => ("x-api-key", key.to_owned()),
        Api::OpenAi | Api::Ollama => ("authorization", format!("Bearer {key}")),
    }));
    let (url, mut body) = match model.api {
        Api::Anthropic => {
            headers.push(("anthropic-version", "2023-06-01".into()));
            let limit = model.max_tokens.unwrap_or(USUAL_MAX_TOKENS);
            let body =
                json!({ "max_tokens": limit, "system": system, "messages": [user], "temperature": model.temperature });
            (url("https://api.anthropic.com", "/v1/messages").replace("/v1/v1/", "/v1/"), body)
        }
        Api::OpenAi => {
            let url = url("https://api.openai.com/v1", "/chat/completions");
            let limit = if url.starts_with("https://api.openai.com/") { "max_completion_tokens" } else { "max_tokens" };
            let format = model.schema.as_ref().map(|schema| {
                json!({ "type": "json_schema", "json_schema": { "name": "reply", "strict": true, "schema": schema } })
            });
            (
                url,
                json!({ "messages": chat, limit: model.max_tokens, "temperature": model.temperature, "response_format": format }),
            )
        }
        Api::Ollama => {
            let (mut options, bytes) = (model.options.clone(), system.map_or(0, str::len) + message.len());
            let context = context_size(model, bytes);
            if bytes as u64 > 6 * context {
                return Err(Trouble::Unusable(format!(
                    "a prompt of {bytes} bytes does not fit a num_ctx of {context}"
                )));
            }
            options.insert("num_ctx".into(), context.into());
            options.extend(model.temperature.map(|temperature| ("temperature".into(), temperature.into())));
            options.extend(model.max_tokens.map(|limit| ("num_predict".into(), limit.into())));
            let mut body = json!({ "stream": false, "truncate": false, "shift": false, "options": options, "format": model.schema });
            let (route, field, prompt) = match system {
                Some(_) => ("/api/chat", "messages", chat.into()),
                None => ("/api/generate", "prompt", Value::from(message)),
            };
            body[field] = prompt;
            (url("http://localhost:11434", route), body)
        }
    };
    body["model"] = model.name.as_str().into();
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    Ok(Request { url, headers, body })
}

/// Ollama's own default is small, and old versions cut a longer prompt without a word.
fn context_size(model: &Model, prompt_bytes: usize) -> u64 {
    let needed = prompt_bytes as u64 / 2 + model.max_tokens.unwrap_or(MODEST_MAX_TOKENS);
    model.options.get("num_ctx").and_then(Value::as_u64).unwrap_or(needed.next_power_of_two())
}

pub fn read(model: &Model, prompt_bytes: usize, reply: &Value) -> Answer {
    let usage = |key: &str| reply["usage"][key].as_u64();
    let (written, stop, tokens) = match model.api {
        Api::Anthropic => {
            let blocks = reply["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "text");
            let tokens = Tokens::of_anthropic(&reply["usage"]);
            (blocks.filter_map(|block| block["text"].as_str()).collect(), reply["stop_reason"].as_str(), tokens)
        }
        Api::OpenAi => {
            let choice = &reply["choices"][0];
            let refusal = choice["message"]["refusal"].as_str().filter(|text| !text.is_empty()).map(|_| "refusal");
            let text = choice["message"]["content"].as_str().unwrap_or_default().to_owned();
            let read_from_cache = reply["usage"]["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            let counts = usage("prompt_tokens").zip(usage("completion_tokens"));
            let tokens = counts.map(|(input, output)| Tokens { input, output, read_from_cache, written_to_cache: 0 });
            (text, refusal.or(choice["finish_reason"].as_str()), tokens)
        }
        Api::Ollama => {
            let text = reply["message"]["content"].as_str().or(reply["response"].as_str()).unwrap_or_default();
            let [sent, got] = ["prompt_eval_count", "eval_count"].map(|key| reply[key].as_u64());
            let overflowed = sent.is_some_and(|sent| sent >= context_size(model, prompt_bytes)).then_some("length");
            let stop = overflowed.or(reply["done_reason"].as_str()).or((reply["done"] == true).then_some("stop"));
            let tokens = Tokens { input: sent.unwrap_or(0), output: got.unwrap_or(0), ..Tokens::default() };
            (text.to_owned(), stop, sent.or(got).map(|_| tokens))
        }
    };
    let thought = written.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let text = thought.map_or(written.as_str(), |(_, answer)| answer);
    let text = match stop {
        Some("end_turn" | "stop_sequence" | "stop") if text.trim().is_empty() => Err("the reply is empty".into()),
        Some("end_turn" | "stop_sequence" | "stop") => Ok(text.to_owned()),
        Some(stop @ ("max_tokens" | "model_context_window_exceeded" | "length")) => {
            Err(format!("the reply was cut off ({stop})"))
        }
        Some(stop @ ("refusal" | "content_filter")) => Err(format!("the model refused ({stop})")),
        Some(stop) => Err(format!("the reply is not finished ({stop})")),
        None => Err("the reply is unreadable: it does not say that it is finished".into()),
    };
    Answer { text: text.map_err(Trouble::Unusable), tokens, written }
}
