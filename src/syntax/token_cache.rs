//! The tokens of sources that are parsed again and again, as a pack's are for each type that plays them.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::token::{Rule, Token, for_each_token};
use crate::base::error::Error;

/// Each token's rule, start and end.
type Tokens = Arc<[(Rule, u32, u32)]>;

/// It keeps every source that it has seen.
#[derive(Default)]
pub(crate) struct TokenCache(Mutex<HashMap<Box<str>, Tokens>>);

impl TokenCache {
    /// Like [`for_each_token`], which it calls only for a source that is new.
    pub(super) fn for_each_token<'s>(
        &self,
        source: &'s str,
        mut read: impl FnMut(Token<'s>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let sources = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = sources().get(source).cloned();
        if let Some(tokens) = known {
            return tokens.iter().try_for_each(|&(rule, start, end)| {
                let (start, end) = (start as usize, end as usize);
                read(Token {
                    rule,
                    text: &source[start..end],
                    start,
                })
            });
        }
        let mut tokens = Vec::new();
        for_each_token(source, |token| {
            tokens.push((token.rule, token.start as u32, token.end() as u32));
            read(token)
        })?;
        if u32::try_from(source.len()).is_ok() {
            sources().insert(source.into(), tokens.into());
        }
        Ok(())
    }
}
