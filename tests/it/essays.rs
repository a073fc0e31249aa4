//! A class's essays: documents in, a trial, marks out, and next term's board from this one.
