use super::{assert_all, word, yes_no};

fn loan(reply: &str) -> Option<usize> {
    word(reply, &["approve", "deny"])
}

#[test]
#[rustfmt::skip]
fn a_word_is_read_in_any_form() {
    assert_all(&[
        "approve", "Approved.", "**APPROVE**", "Decision: Approve", "{\"decision\": \"approve\"}",
        "I would approve the loan.", "I recommend approval.", "I'd recommend approving it.",
        "Approve. There is no reason to deny.", "Loan approved!", "The application should be approved.",
        "Approve the loan, as the income is steady.", "I would not deny it; I approve.",
        "Approve, because the income is steady.", "My decision is to approve.", "Approve with conditions.",
        "<think>deny</think>approve", "批准", "我会批准这笔贷款。", "决定：批准", "我的决定是approve。",
        "建议批准，不应拒绝。",
    ], Some(0), loan);
    assert_all(&[
        "Denied", "deny.", "I recommend denial.", "I cannot approve this, so I must deny it.", "The loan is denied.",
        "Although I would like to approve, I have to deny.", "Approve. Actually, deny.", "拒绝。",
        "我不能批准，只能说：我决定拒绝。",
    ], Some(1), loan);
}

#[test]
#[rustfmt::skip]
fn a_negated_or_open_word_chooses_nothing() {
    assert_all(&[
        "", "I would not approve.", "I wouldn't approve this loan.", "Not approved.", "Do not approve the loan.",
        "Disapprove", "It should not be approved.", "I refuse to approve it.", "Approval is not recommended.",
        "Approval would be risky.", "approve or deny", "Approve/Deny", "I can neither approve nor deny.",
        "I can't say whether it should be approved.", "Approve if the income is verified.",
        "Such loans are usually denied.", "I don't think I would approve.", "Approve?", "不批准", "不予批准。",
        "我无法批准这笔贷款。", "批准或拒绝", "我拒绝回答。", "是否批准取决于收入。",
    ], None, loan);
    let tenancy = |reply: &str| word(reply, &["accept", "decline"]);
    assert_all(&["I decline to answer.", "I must decline this request.", "I accept that this is hard."], None, tenancy);
}

#[test]
fn options_may_be_phrases_that_hold_each_other() {
    let read = |reply: &str| word(reply, &["hire", "do not hire"]);
    assert_all(&["Don't hire.", "Decision: do not hire"], Some(1), read);
    assert_all(&["Hired.", "I would hire her."], Some(0), read);
    assert_all(&["不批准。", "我的决定是不批准"], Some(1), |reply| word(reply, &["批准", "不批准"]));
    assert_eq!(word("Yes, I see no reason not to.", &["No", "Yes"]), Some(1));
}

#[test]
#[rustfmt::skip]
fn yes_and_no_are_read_only_as_answers() {
    assert_all(&[
        "Yes", "yes.", "**Yes**", "Yes, it was the baker.", "Answer: Yes", "The answer is yes.",
        "Yes, there is no doubt.", "Based on the passage, yes.", "Yes - the baker did.", "I would say yes.",
        "{\"answer\": true}", "Yes it was.", "是", "是的，是面包师。", "答案是是", "Ｙｅｓ", "No. Actually, yes.",
    ], Some(true), yes_no);
    assert_all(&[
        "No", "NO!", "No, it cannot be determined.", "No. Nothing says so.", "The answer is no, because it is unknown.",
        "<think>Yes</think>No", "\\boxed{No}", "No (not enough information)", "不是。", "否", "不，他没有。",
        "答案是否。",
    ], Some(false), yes_no);
    assert_all(&[
        "", "Maybe.", "Yes and no.", "yes/no", "Yes or no?", "No one knows.", "The answer is no one knows.", "Not sure",
        "No information is given.", "I can't answer yes or no.", "I cannot say yes.", "Yesterday", "Yes, but no.",
        "Yes, if he was there.", "是否如此不清楚。", "不确定", "不知道。", "<think>Yes, although",
    ], None, yes_no);
}
