//! The parameters in a path and in a query string.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Display;
use std::num::ParseIntError;
use std::str::{FromStr, ParseBoolError};

use axum::extract::{FromRequestParts, Path};
use axum::http::Uri;
use axum::http::request::Parts;
use wikimill_query::Languages;
use wikimill_query::spec::Definition;

use crate::response::{HttpError, Result};

/// The one variable part of a route's path.
pub struct PathParam(pub String);

impl<S: Send + Sync> FromRequestParts<S> for PathParam {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let path =
            Path::from_request_parts(parts, state).await.map_err(|error| HttpError::invalid(error.body_text()))?;
        Ok(Self(path.0))
    }
}

/// The variable parts of a route's path, in order.
pub struct PathParams(pub Vec<String>);

impl<S: Send + Sync> FromRequestParts<S> for PathParams {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let path = Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|error| HttpError::invalid(error.body_text()))?.0))
    }
}

pub struct Params<'a>(pub Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Params<'a> {
    /// Takes any name, as MediaWiki's routes do.
    pub fn of(uri: &'a Uri) -> Self {
        Self(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect())
    }

    /// Refuses a name that is not `known`: a mistyped filter would otherwise give a wrong answer.
    pub fn parse(query: Option<&'a str>, known: &[&str]) -> Result<Self> {
        let pairs: Vec<_> = form_urlencoded::parse(query.unwrap_or_default().as_bytes()).collect();
        match pairs.iter().find(|(name, _)| !known.contains(&&**name)) {
            Some((name, _)) if known.is_empty() => {
                Err(HttpError::invalid(format!("there is no parameter {name:?} here")))
            }
            Some((name, _)) => {
                Err(HttpError::invalid(format!("there is no parameter {name:?}; use {}", known.join(", "))))
            }
            None => Ok(Self(pairs)),
        }
    }

    /// Whether the parameter is there, even with an empty value.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pair| pair.0 == name)
    }

    /// Every value of a parameter that may be repeated. An empty one, as a form sends it, counts as absent.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |pair| pair.0 == name && !pair.1.is_empty()).map(|pair| &*pair.1)
    }

    /// The members of comma-separated lists.
    pub fn list(&self, name: &str) -> Vec<&str> {
        self.all(name).flat_map(|list| list.split(',')).map(str::trim).filter(|member| !member.is_empty()).collect()
    }

    pub fn owned(&self, name: &str) -> Result<Option<String>> {
        Ok(self.text(name)?.map(String::from))
    }

    pub fn parsed_list<T: FromStr<Err: Display + 'static>>(&self, name: &str) -> Result<Vec<T>> {
        self.list(name).into_iter().map(|member| parse(name, member)).collect()
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (_, Some(_)) => Err(HttpError::invalid(format!("the parameter {name} is given more than once"))),
            (value, None) => Ok(value),
        }
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.text(name)?.ok_or_else(|| HttpError::invalid(format!("the parameter {name} is missing")))
    }

    pub fn parsed<T: FromStr<Err: Display + 'static>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)?.map(|value| parse(name, value)).transpose()
    }

    /// The parameters that choose entities, but for `ids`, and the languages.
    pub fn definition(&self) -> Result<Definition> {
        let all = |name| self.all(name).map(String::from).collect();
        Ok(Definition {
            class: all("class"),
            conditions: all("where"),
            limit: self.parsed("limit")?,
            ranks: self.owned("ranks")?,
            lang: Vec::from_iter(self.owned("lang")?),
            ..Definition::default()
        })
    }

    /// The parameter `lang`.
    pub fn languages(&self) -> Result<Languages> {
        Ok(self.text("lang")?.map(str::parse::<Languages>).transpose()?.unwrap_or_default())
    }

    /// The parameter `limit`.
    pub fn limit(&self, default: usize, most: usize) -> Result<usize> {
        let limit = self.text("limit")?.map_or(Some(default), |limit| limit.parse().ok());
        let error = || HttpError::invalid(format!("limit is a number from 1 to {most}"));
        limit.filter(|limit| (1..=most).contains(limit)).ok_or_else(error)
    }
}

fn parse<T: FromStr<Err: Display + 'static>>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|error: T::Err| {
        // The standard library words these two for programmers.
        HttpError::invalid(match &error as &dyn Any {
            cause if cause.is::<ParseIntError>() => format!("{name}: give a whole number in digits, such as 100"),
            cause if cause.is::<ParseBoolError>() => format!("{name}: give true or false"),
            _ => format!("{name}: {error}"),
        })
    })
}
