//! The server's routes without a socket, for fuzzing.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{Request, Response};
use http_body_util::BodyExt;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::runtime::{Builder, Runtime};
use wikimill_operations::{Context, Error};

use crate::app::App;
use crate::{Config, routes};

pub struct InProcess {
    app: Arc<App>,
    routes: TowerToHyperService<Router>,
    runtime: Runtime,
}

impl InProcess {
    pub fn open(config: Config) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread().enable_time().build().context("cannot start the server")?;
        let app = Arc::new(App::open(config)?);
        Ok(Self { routes: TowerToHyperService::new(routes::router(app.clone())), app, runtime })
    }

    /// `None` if the server would have broken the connection.
    pub fn answer(&self, request: Request<Body>) -> Option<Response<Bytes>> {
        let mut answer = None;
        let exchange = async {
            let Ok(response) = self.routes.call(request).await;
            let (head, body) = response.into_parts();
            answer = body.collect().await.ok().map(|body| Response::from_parts(head, body.to_bytes()));
        };
        self.runtime.block_on(async { self.app.connections.admit().await.serve(exchange).await });
        answer
    }
}
