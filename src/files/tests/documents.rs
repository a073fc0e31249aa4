use pdf_extract::{Document, Object, Stream, dictionary};

use super::*;

fn word(body: &str) -> Vec<u8> {
    let xml = format!("<w:document xmlns:w=\"w\"><w:body>{body}</w:body></w:document>");
    zip_of(&[("[Content_Types].xml", b""), ("word/document.xml", xml.as_bytes())])
}

/// One page, which may draw the form `/Loop` that draws itself.
fn pdf(content: &str) -> Vec<u8> {
    let mut file = Document::with_version("1.5");
    let pages = file.new_object_id();
    let font = file
        .add_object(dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Courier"});
    let form =
        file.add_object(Stream::new(dictionary! {"Subtype" => "Form"}, b"/Loop Do".to_vec()));
    let content = file.add_object(Stream::new(dictionary! {}, content.into()));
    let page = file.add_object(dictionary! {
        "Type" => "Page", "Parent" => pages, "Contents" => content,
        "MediaBox" => [0, 0, 600, 800].map(Object::from).to_vec(),
        "Resources" => dictionary! {"Font" => dictionary! {"F" => font}, "XObject" => dictionary! {"Loop" => form}},
    });
    file.set_object(
        pages,
        dictionary! {"Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1},
    );
    let root = file.add_object(dictionary! {"Type" => "Catalog", "Pages" => pages});
    file.trailer.set("Root", root);
    let mut bytes = Vec::new();
    file.save_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn word_keeps_paragraphs_and_tables_and_drops_deleted_text() {
    let run = |text: &str| format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>");
    let edited = "<w:p><w:r><w:t>Fish &amp; </w:t></w:r><w:del><w:r><w:delText>rice</w:delText></w:r></w:del><w:r><w:t>chips</w:t></w:r></w:p>";
    let table = format!(
        "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>",
        run("4"),
        run("Clear")
    );
    let file = word(&format!("{edited}{table}{}", run("End")));
    assert_eq!(read_document(&upload(file)).unwrap(), "Fish & chips\n\n4 | Clear\n\nEnd");
}

#[test]
fn a_double_spaced_pdf_keeps_its_paragraphs() {
    let page =
        "BT /F 12 Tf 72 700 Td (The first paragraph runs on) Tj 0 -28 Td (to a second line.) Tj
        36 -28 Td (The next is indented.) Tj ET";
    assert_eq!(
        read_document(&upload(pdf(page))).unwrap(),
        "The first paragraph runs on to a second line.\n\nThe next is indented."
    );
}

#[test]
fn a_bad_pdf_is_an_error() {
    let error = |bytes: Vec<u8>| read_document(&upload(bytes)).unwrap_err();
    says(error(pdf("0 0 10 10 re f")), "scan");
    says(error(pdf("/Loop Do")), "loop");
    says(error(pdf("BT /Unknown 12 Tf (a) Tj ET")), "damaged");
    says(error(b"%PDF-1.4 cut short".to_vec()), "damaged");
}

#[test]
fn a_zip_is_a_record_for_each_document() {
    let read = intake(zip_of(&[
        ("class/b.md", b"Two\r\n\r\nparts"),
        ("class/a.docx", &word("<w:p><w:r><w:t>One</w:t></w:r></w:p>")),
        ("class/late/e\u{301}.txt", b"Three"),
        ("class/scan.pdf", &pdf("")),
        ("class/~$a.docx", b"lock"),
        ("class/.DS_Store", b"\0"),
        ("class/marks.csv", b"id,score"),
        ("__MACOSX/class/._b.md", b"\0"),
    ]));
    says(read.summary(), "Could not read \"scan.pdf\" (it holds no text");
    says(read.summary(), "not a document: \"class/marks.csv\"");
    assert_eq!(texts(read), ["a.docx=One", "b.md=Two\n\nparts", "late/é.txt=Three", "scan.pdf="]);
    assert_eq!(intake(zip_of(&[("export.csv", CLEAN.as_bytes())])), intake(CLEAN));
    says(refusal(zip_of(&[("scan.pdf", &pdf(""))])), "could not read \"scan.pdf\"");
}

#[test]
fn a_part_larger_than_it_claims_is_refused() {
    let mut file = zip_of(&[("a.txt", &[b'a'; 5000])]);
    let entry = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    file[entry + 24..entry + 28].copy_from_slice(&10u32.to_le_bytes());
    says(refusal(file), "damaged");
}

#[test]
fn a_folder_gives_a_record_for_each_document() {
    let (folder, choice) = ("examples/essays".as_ref(), ColumnChoice::default());
    let read = read_uploads(&Upload::from_folder(folder).unwrap(), &choice, None).unwrap();
    assert_eq!((read.records.len(), read.records[0].id.as_str()), (6, "essay-1.md"));
}

#[test]
fn a_late_text_file_is_one_more_document() {
    let board = intake(zip_of(&[("a.txt", b"One"), ("b.md", b"Two")])).into_records();
    let late = Upload::new("c.txt", "First line.\n\nSecond, with a comma.");
    let added = read_more_records(&[late], &board).unwrap();
    assert_eq!(texts(added), ["c.txt=First line.\n\nSecond, with a comma."]);
}

#[test]
fn a_table_as_a_document_names_its_cells() {
    let rubric = Upload::new("rubric.csv", "Trait;1;2\nIdeas;Vague;Clear\nStyle;Flat;Lively\n");
    assert_eq!(
        read_document(&rubric).unwrap(),
        "Trait: Ideas\n1: Vague\n2: Clear\n\nTrait: Style\n1: Flat\n2: Lively"
    );
}
