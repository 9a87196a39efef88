//! The MCP server: the protocol on one thread, and the store and the model on another.

mod arguments;
mod catalogue;
mod change;
mod query;
mod recheck;
mod reply;
mod request;
mod tools;
mod worker;
mod write;

use std::sync::mpsc::Sender;

use engmem::internal::{inert_json, mended_json};
use engmem::{Error, ErrorKind, Options, Result, Timestamp};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::oneshot;

use arguments::Arguments;
use worker::{Call, Worker};

struct Server(Sender<Call>);

/// Serves standard input and output until the input ends. Nothing is opened before the first tool
/// call, so that a fault in the store is that call's error, and does not take the tools away.
pub fn serve(mut options: Options, clock: fn() -> Result<Timestamp>) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("the MCP server stopped: {cause}"))
    };
    options.resident = true;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| failed(&cause))?;
    let (worker, calls) = Worker::start(options, clock)?;
    let outcome = runtime.block_on(async {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        match Server(calls).serve((mended(input), output)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    worker.finish();
    outcome
}

/// The protocol's crate drops a line that it cannot read without a reply, and the client then waits.
fn mended(input: impl AsyncRead + Send + Unpin + 'static) -> DuplexStream {
    let (mut writer, reader) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move {
        let mut lines = BufReader::new(input).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = format!("{}\n", mended_json(&String::from_utf8_lossy(&line)));
            if writer.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    reader
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("engmem", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalogue::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // The protocol makes this an error of its own, and not a tool's.
        tools::named(&request.name).map_err(|error| {
            ErrorData::invalid_params(
                format!("{error}; {}", error.hint().unwrap_or_default()),
                None,
            )
        })?;
        let (reply_to, reply) = oneshot::channel();
        let call = Call {
            tool: request.name.into_owned(),
            arguments: Arguments::new(request.arguments.unwrap_or_default()),
            client: context.client_info().map(|client| client.name).unwrap_or_default(),
            reply_to,
        };
        // If the worker has gone, the call is dropped, and with it the way to reply.
        let _ = self.0.send(call);
        let reply = reply
            .await
            .map_err(|_| ErrorData::internal_error("engmem failed; restart its server", None))?;
        // As text alone: clients that get structured content too pay for the answer twice.
        let content = vec![ContentBlock::text(inert_json(&reply))];
        Ok(if reply.get("error").is_some() {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
        .into())
    }
}
