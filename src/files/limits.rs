//! How much a file may hold. Past any of these, reading stops at once.

/// One upload, or all the files of a folder together.
pub const MAX_UPLOAD_BYTES: usize = 256 << 20;
/// What a ZIP, XLSX, DOCX or PDF file may unpack to.
pub const MAX_UNPACKED_BYTES: usize = 512 << 20;
/// Rows of one table. It is about what a sheet in Excel holds.
pub const MAX_ROWS: usize = 1_000_000;
pub const MAX_COLUMNS: usize = 1_000;
/// Rows times columns.
pub const MAX_CELLS: usize = 10_000_000;
/// Characters in one cell or one document.
pub const MAX_CELL_CHARS: usize = 1_000_000;
/// Files in one ZIP or folder.
pub const MAX_DOCUMENTS: usize = 50_000;
