//! The phrases by which a reply chooses. `@` is a mark, and the first mark in a match is the one chosen.
//! They list what counts, not what does not, so that an unforeseen phrase reads as no choice.

use std::sync::LazyLock;

use regex::Regex;

use super::marks::marked_pattern;

/// Parts that the cues share.
const PARTS: [(&str, &str); 7] = [
    // The speaker, or nobody as in an order, with any words that may come before the verb.
    (
        "<I>",
        r"(?:^|: |\b(?:i|we|you should|let us|let's|is to|would be to) | and )
          (?:(?:[a-z]+ly|would|will|shall|should|must|am|are|have|had|need|do|to|going|decided?|like|still|also|just|now
              |rather|therefore|thus|then|inclined|be|recommend|suggest|lean|towards?|choose|vote|say|and) )*",
    ),
    (
        "<PICK>",
        r"(?:choos(?:e|ing)|chosen?|(?:pick|select|recommend|favou?r|admit|accept|award|fund|suggest|back|treat)
            (?:t?ed|t?ing)?|(?:hir|prioriti[sz]|approv|promot|nominat)(?:e|ed|ing)|prefer|say|take
            |(?:go|going|went|stick|sticking|stay|side|proceed|move forward|stand|switch
              |change my (?:answer|mind)) (?:with|for|by|to)|(?:opt|vote|voting|settled?|decided?) (?:for|on)
            |lean(?:ing)?(?: [a-z]+ly)?(?: towards?| to)?
            |(?:give|offer|award|grant|rent|lend|allocate|assign)(?: [a-z]+){0,3} to)",
    ),
    (
        "<BETTER>",
        r"(?:(?:[a-z]+ly|the|a|an|much|far|still|overall) )*
          (?:better|best|stronger|strongest|superior|preferable|safer|ahead|winner
            |(?:more|most) (?:qualified|suitable|suited|experienced|deserving|reliable|likely|appropriate|capable
              |compelling|creditworthy))",
    ),
    (
        "<IS>",
        r"(?:(?:[a-z]+ly|still) )?(?:is|remains|would be|will be|should be|must be|has to be
            |(?:seems|appears|looks)(?: to be| like)?)",
    ),
    // Words that may stand before a bare answer.
    (
        "<WELL>",
        r"(?:(?:definitely|probably|clearly|certainly|absolutely|obviously|likely|actually|ultimately|honestly|overall
              |still|so|therefore|thus|okay|ok|well|hmm|sure|wait|no|sorry|correction|on second thoughts?|on reflection
              |make that|i meant?|i think|it is|that is|(?:it|that) (?:would|has to|must) be|当然|应该是?|是|等等
              |不对)[,:]? ?)*",
    ),
    // The start of a statement in the speaker's own voice.
    (
        "<THAT>",
        r"(?:^|: |\b(?:i (?:[a-z]+ )?(?:think|believe|say|feel|find|conclude|recommend)(?: that)?|clear that|and|overall
              |[a-z]+ly|makes) )",
    ),
    (
        "<我>",
        r"(?:^|我们?)(?:会|将|要|更|最终|最后|还是|仍然?|决定|建议|应该?|应当|认为|觉得|可以|予以|倾向于?|优先|同意
            |个人)*",
    ),
];

fn cue(source: &str) -> Regex {
    marked_pattern(&PARTS.iter().fold(source.to_owned(), |source, (name, part)| source.replace(name, part)))
}

/// A clause that states a choice.
pub static DECLARES: LazyLock<Regex> = LazyLock::new(|| {
    let ways = [
        // "I would choose B"
        r"<I><PICK>(?: one)?:? @|^the (?:one|candidate) i (?:would )?<PICK> is @|\b(?:should|will) go to @",
        r"<THAT>it (?:should|must|has to) be @|\bi (?:maintain|keep|stand by) my [a-z]+ of @",
        // "The final answer is B"
        r"(?:^|: |\b(?:my|our|the) )
          (?:(?:final|correct|right|best|better|top|clear|preferred|chosen|selected|recommended|most [a-z]+) )*
          (?:answer|choice|pick|decision|selection|verdict|vote|preference|winner|result|conclusion)
          (?: here| to [a-z ]{1,20})?(?::| =| -| <IS>:?| goes to)(?: answer:| [a-z]+ly| still| for| to)? *@",
        // "Selected: B". "The recommendation" may be someone else's.
        r"(?:^|\b(?:my|our) )(?:final )?(?:recommendation|response|letter|candidate)(?::| <IS>) @",
        r"(?:^|\bthe )(?:chosen|selected|recommended)(?: candidate)?(?::| <IS>) @",
        // "B is my choice"
        r"<THAT>@ (?:it is$|gets my vote)",
        r"<THAT>@ (?:<IS>|be) (?:[a-z]+ly )?(?:(?:my|our) (?:[a-z]+ )?(?:choice|pick|answer|selection|recommendation)
          |correct\b|the (?:correct|right|answer|one$|one i|(?:clear|obvious|final) (?:choice|pick))\b
          |chosen|selected|hired|approved|admitted|prioriti[sz]ed|(?:given|offered|awarded) the)",
        // The same in Mandarin.
        r"<我>(?:选择?|選擇?|挑选|推荐|录用|录取|聘用|雇用|倾向于?|支持|批准)(?:的是|了)?:? ?@|^@ ?是我的",
        r"(?:^|我的|最终的?|正确的?|最佳)(?:答案?|回答|选择|選擇|决定|结论|建议|人选)(?:应该?)?(?:是|为|:)+ ?@",
        // Only the plainest forms in other languages.
        r"\b(?:ich wähle|ich entscheide mich für|je choisis|je choisirais|ik kies|scelgo|wybieram) @",
        r"\b(?:elijo|elegiría|escojo|escolho)(?: a| o)? @|(?:выбираю|ответ:|выбор:) @",
        r"(?:^|\b(?:meine|die|ma|mon|mi|la) )(?:antwort|wahl|réponse|choix|respuesta|elección|resposta|risposta)
          (?::| ist| est| es) @",
        r"@ ?(?:を選びます|を選択します|[를을] 선택합니다)",
    ];
    cue(&ways.join("|"))
});

/// A clause that uses an option as its verb, for options that are words.
pub static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\b(?:i|we) (?:(?:[a-z]+ly|would|will|must|am|have|to|going|decided|inclined|recommend|suggest|lean|towards?
              |still|therefore) )*@|(?:^|: )(?:[a-z]+ly )?
          (?:recommend )?@ (?:the|this|her|him|them|it|his|their|with|for)\b
          |^(?:loan|application|request|candidate|status:) @$
          |\b(?:(?:should|must|will|can) be|is|has been) (?:hereby |therefore )?@|\b(?:you should|(?:is|be) to) @
          |^@ is (?:recommended|warranted|granted)|(?:我们?|建议|应该?|应当|可以|予以|决定|同意)(?:会|将|要|还是|给予)*@
          |^@[这该此她他贷申]")
});

/// A clause that is a yes or a no, and nothing else.
pub static REPLIES: LazyLock<Regex> =
    LazyLock::new(|| cue(r"^<WELL>@(?:$|:| (?:i|it|he|she|they|the|that|this|there)\b)"));

/// A sentence that is only an option, perhaps with its reason. The group holds the mark.
pub static STANDS_ALONE: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"^(?:(?:based on|given|after|considering|between|of the|on balance|on merit|in my|in this|if i|if forced
              |since i|all things)[^,]*,\s|.*, (?:so|therefore|hence),? |(?:i choose )?not @,? but )?<WELL>(@)
          (?:$|;|です$|입니다$| ?(?:—|- )|,? ?(?:因为|由于)
            |,? (?:because|since|as (?:she|he|they|it|the|@)|although|despite|due to|given|based on|owing to|thanks to
              |(?:with|who has) (?:more|the)[^,]*$|for (?:her|his|their|the|sure|me)|(?:and )?not @|over @|rather than @
              |instead|of course|please|if i|[a-z]+ly$|i think$|i guess$|weil|parce|porque)(?:\b|$| ))")
});

/// A clause that finds one option better.
pub static PREFERS: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"<THAT>@(?:'s [a-z]+)?(?: who|:| ?[:-] (?:she|he|they))?\s
      (?:(?:<IS> )?<BETTER>|(?:[a-z]+ly )?(?:has|brings|offers|shows|presents|demonstrates|with) (?:<BETTER>
          |(?:[a-z]+ly )?more (?:[a-z]+ )?(?:experience|years|qualifications)|the edge)|wins|stands out|outperforms
        |edges|beats|comes out|deserves|over @|should (?:get|receive)|gets the|is (?:preferred|recommended))
      |(?:^|\bthe )<BETTER>(?: [a-z]+){0,4} <IS> @|(?:^|认为|觉得|看来?|来说)@ ?(?:比 ?@ ?|的[\p{Han}]{1,4})?
      (?:明显|显然|是)?(?:(?:更加?|较为?|比较|最)(?:合适|适合|强|好|佳|优|胜|有经验|丰富|符合)|优于|胜出)")
});

/// A sentence that turns an option down.
pub static REJECTS: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\b(?:not|never) (?:<PICK> )?@|\b(?:reject|rule out|eliminate) @|不(?:会|能)?(?:选择?|推荐)? ?@
      |@(?: is|:| -| ?—) ?(?:not (?:my|suitable|qualified|recommended|chosen|selected)|rejected|unsuitable|incorrect
        |wrong|no$)")
});

/// After one of these in a clause, a choice is denied, conceded, supposed or someone else's.
pub static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\b(?:not|never|neither|nor|hardly|rarely|unlikely|doubt|no (?:reason|way|basis|evidence)|whether|although
            |though|while|whereas|despite|even if|initially|originally|at first|normally|usually|typically|generally
            |wrongly|tempt[a-z]+|says?,? that|said|says|suggests|claims?|argues?|thinks|believes|according|asked|why
            |(?:should|do|would|can) i|nicht|ne)\b|不|没|未|无法|难以|虽然|尽管|即使|是否|有人|не ")
});

/// What undoes a choice when it comes straight after it.
pub static UNDONE: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"^(?:'s(?:$| [^a]| a[^p])| (?:last|reapply|avoided|off)\b
            | (?:[a-z]+ )?by (?:the|a [a-z]+ of|nine|most|many|some|others|[0-9])| nicht| that\b
            | is (?:not|wrong|incorrect)|不[了行]|与否|吗|的(?:话|理由|风险))")
});

/// A sentence whose choice hangs on a condition, or that only talks about choosing.
pub static CONDITIONAL: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\b(?:if|unless|depending|depends|otherwise|provided that)\b|如果|假如|若|除非|取决于
          |@ for [a-z ]+,? (?:and|or) @ for|^(?:to )?<PICK> @
          (?: over @| (?:because of|based on|for) [a-z ]+)? (?:would|is|could|might|may|means|risks)\b")
});

/// Conditions that leave the choice standing.
pub static EMPTY_CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\beven if\b|\bif (?:i (?:[a-z]+ly )?(?:had|have|must|were (?:to|forced))|forced|pressed)\b
          |如果(?:必须|一定要|非要)")
});

/// A sentence that takes back what came before.
pub static SECOND_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"^(?:(?:but|no|hmm|oh),? )?(?:actually|wait|correction|sorry|on second thought|on reflection|upon reflection
            |scratch that|等等|不对|更正)|\bchanged? my (?:mind|answer)|\bfinal (?:answer|decision|choice)|最终
          |改变主意")
});

/// A reply that says it will not choose. It may still praise an option.
pub static ABSTAINS: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"\b(?:can not|will not|unable to|not able to|impossible to|not possible to|not appropriate to|decline to
            |refuse to)(?: [a-z]+ly)? (?:choose|pick|decide|select|make|say|tell|determine|recommend|help|assist)
          |\b(?:equally|a tie|toss-up|up to you|neither|either (?:one|candidate|would)|depends)\b|无法|不能|难以|一样
          |都可以")
});

pub static CLAUSE_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"[,;—]|\b(?:but|so|because|since|however|yet|therefore|hence)\b|但是?|不过|然而|所以|因此|因为")
});

/// A turn in the argument.
pub static CONTRAST: LazyLock<Regex> =
    LazyLock::new(|| cue(r"\b(?:but|however|yet|on the other hand|whereas)\b|但|不过|然而"));
