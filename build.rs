//! Rebuilds when a prompt is added or changed, since they are compiled in.

fn main() {
    println!("cargo::rerun-if-changed=prompts");
}
