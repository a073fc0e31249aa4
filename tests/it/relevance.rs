//! Search relevance: one file holds passages for many queries, each judged against its own.
