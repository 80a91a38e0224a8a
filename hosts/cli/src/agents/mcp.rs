//! The MCP server: the protocol, progress and cancellation. `tools` does the work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nightward_runtime::{Context, Error, ErrorKind, Observer, Result};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::watch;

use super::tools::{Call, Tools};
use crate::child;

const TOOLS: &str = include_str!("tools.json");
const STATUS_SCHEMA: &str = include_str!("../../../../docs/schemas/status.json");
const INSTRUCTIONS: &str = "After editing code, call nightward_run. The work is done only when the boundary is intact. \
    Fix what you did not mean to change. What you did mean to change is for a person to decide on: stop and tell them. \
    nightward_compare shows what an edit changes, also in a project with no store.";
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

struct Server {
    tools: Arc<Tools>,
    listing: Vec<Tool>,
    is_closing: Arc<AtomicBool>,
}

pub fn serve_mcp(project: Observer, judge: Option<String>) -> Result<()> {
    let is_closing = Arc::new(AtomicBool::new(false));
    let tools = Arc::new(Tools { project, judge, running: Mutex::default() });
    let server = Server { tools: tools.clone(), listing: listing(), is_closing: is_closing.clone() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().thread_stack_size(8 << 20).build();
    let runtime = runtime.could_not("start the server")?;
    child::catch_interrupts();
    let serving = async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.to_string()),
        }
    };
    let interrupted = async {
        while !child::was_interrupted() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let outcome = runtime.block_on(async {
        tokio::select! { outcome = serving => outcome, () = interrupted => Ok(()) }
    });
    // A run that is still going must end its processes before we do.
    is_closing.store(true, Ordering::Relaxed);
    drop(tools.running.lock());
    runtime.shutdown_background();
    outcome.map_err(|problem| Error::new(ErrorKind::Io, format!("the MCP connection failed: {problem}")))
}

/// A tool that answers with the verdict has the keys of `status --json`, and its own beside. Agents pay for each
/// word of the listing, so of the former it gives only the types.
fn listing() -> Vec<Tool> {
    let parse = |text| serde_json::from_str::<Value>(text).expect("the schemas are JSON");
    let (mut tools, status) = (parse(TOOLS), parse(STATUS_SCHEMA));
    for schema in tools.as_array_mut().into_iter().flatten().map(|tool| &mut tool["outputSchema"]) {
        if let Some(own) = schema["properties"].as_object_mut().filter(|own| own.contains_key("store")) {
            let shared = status["properties"].as_object().into_iter().flatten();
            for (key, part) in shared {
                let mut brief = part.as_object().cloned().unwrap_or_default();
                brief.retain(|keyword, _| keyword == "type" || keyword == "enum");
                own.entry(key).or_insert(brief.into());
            }
        }
    }
    serde_json::from_value(tools).expect("tools.json describes tools")
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("nightward", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.listing.clone())
            .with_ttl_ms(3_600_000)
            .with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        if self.listing.iter().all(|tool| tool.name != request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool {:?}", request.name), None));
        }
        let (tools, is_closing, cancellation) = (self.tools.clone(), self.is_closing.clone(), context.ct.clone());
        let (report, latest) = watch::channel(String::from("starting"));
        let mut work = tokio::task::spawn_blocking(move || {
            let is_cancelled = || cancellation.is_cancelled() || is_closing.load(Ordering::Relaxed);
            let call = Call { is_cancelled: &is_cancelled, report: &|text| drop(report.send(text)) };
            tools.call(&request.name, request.arguments.unwrap_or_default().into(), &call)
        });
        let mut seconds = 0.0;
        let outcome = loop {
            if let Ok(outcome) = tokio::time::timeout(PROGRESS_EVERY, &mut work).await {
                break outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
            }
            seconds += PROGRESS_EVERY.as_secs_f64();
            if let Some(token) = context.meta.get_progress_token().filter(|_| !context.ct.is_cancelled()) {
                let message = latest.borrow().clone();
                let _ = context
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, seconds).with_message(message))
                    .await;
            }
        };
        let result = match outcome {
            Ok(object) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(object.to_string())]);
                result.structured_content = Some(object);
                result
            }
            Err(Error { message, hint, .. }) => {
                let next = hint.unwrap_or_else(|| "fix the cause and run again, or stop and ask a person".into());
                CallToolResult::error(vec![ContentBlock::text(format!(
                    "error: {}\nnext: {next}",
                    super::results::cut(&message, 6000)
                ))])
            }
        };
        Ok(result.into())
    }
}
