//! Files past a limit, through the real binary.
