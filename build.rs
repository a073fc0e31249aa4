//! Rebuilds when a prompt or a sample is added or changed, since they are compiled in.

fn main() {
    println!("cargo::rerun-if-changed=prompts");
    println!("cargo::rerun-if-changed=examples");
}
