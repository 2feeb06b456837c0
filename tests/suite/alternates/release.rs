use super::FIX;
use crate::lab::Lab;

#[test]
fn detaches_exactly_the_borrowers_that_the_move_would_break() {
    let lab = Lab::with_borrower(
        "borrow() { git clone -q --shared $1 $2; [ -z \"$3\" ] || put $2/.git/objects/info/alternates $3/.git/objects; }
        git clone -q --no-local lender slot/base; git clone -q --no-local lender slot2/base; ln -s $LAB/lender slot/link
        borrow slot/base direct; borrow direct chained; borrow slot/base slot/absolute; borrow lender via-link $LAB/slot/link
        borrow slot/base slot/relative ../../../base; borrow lender slot/outward; borrow lender slot/upward ../../../../lender
        borrow slot2/base similar",
    );
    let run = lab.fix("--release slot");
    let broken_by_it = [
        "direct",
        "chained",
        "slot/absolute",
        "via-link",
        "slot/upward",
    ];
    for repo in
        broken_by_it
            .into_iter()
            .chain(["slot/relative", "slot/outward", "similar", "clone"])
    {
        assert_eq!(
            run.exits(0).item("repos", repo)["action"],
            if broken_by_it.contains(&repo) {
                "repaired"
            } else {
                "none"
            },
            "{repo}"
        );
    }
    lab.run(
        ".",
        &format!("mkdir attic; mv slot attic; {FIX} --all -n --deep"),
    )
    .exits(0);
}

#[test]
fn fails_while_anything_still_depends_on_the_folder() {
    for (script, words) in [
        (
            "git clone -q --filter=blob:none file://$LAB/lender partial",
            "is a partial clone",
        ),
        (
            "git -C lender worktree add -q ../outside",
            "outside is a worktree of a repository in",
        ),
        (
            "git init -q twin; rm -r twin/.git/objects; ln -s $LAB/lender/.git/objects twin/.git",
            "by a symlink",
        ),
        (
            r"git init -q odd; printf '\1\2' > odd/.git/objects/info/alternates",
            "unknown odd",
        ),
    ] {
        Lab::with_borrower(script)
            .run(".", &format!("{FIX} --release lender"))
            .exits(1)
            .says(words)
            .says("do not move lender yet");
    }
    Lab::with_borrower("")
        .run(".", &format!("{FIX} -n --release lender"))
        .exits(1)
        .says("would make it self-contained");
}

#[test]
fn says_where_it_looked_and_refuses_to_look_in_the_wrong_place() {
    let lab = Lab::with_borrower("");
    lab.run("clone", &format!("{FIX} --release ../lender"))
        .exits(2)
        .says("does not lie above");
    lab.run(".", &format!("{FIX} --release absent"))
        .exits(1)
        .says("does not exist");
    lab.run("lender", &format!("{FIX} --release . ../clone"))
        .exits(0)
        .says(&format!("under {}", lab.abs("clone")));
    lab.stands_alone("clone");
}

#[test]
fn a_partial_clone_holds_its_remote_however_the_url_is_spelled() {
    for url in [
        "file://$LAB/big%20lender.git",
        "$LAB/big lender",
        "../big lender.git/",
    ] {
        let lab = Lab::with_repo(&format!(
            "git clone -q --bare . '../big lender.git'; cd ..
             git clone -q --filter=blob:none file://$LAB/big%20lender.git partial; git -C partial remote set-url origin \"{url}\""
        ));
        lab.run(".", "git alternates-fix -y --release 'big lender.git'")
            .exits(1)
            .says("partial")
            .omits("can be moved");
    }
}
