//! Erasing leaves nothing that the store can still read.
