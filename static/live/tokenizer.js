// The model's own tokenizer and chat template, as `ScriptTokenizer` in engine.py calls them.

/** @param {string} folder The address of the model's folder. */
export async function openTokenizer(folder) {
  const [{ Tokenizer }, { Template }, definition, config] = await Promise.all([
    import(`${folder}/tokenizers.mjs`),
    import(`${folder}/jinja.mjs`),
    ...["tokenizer.json", "tokenizer_config.json"].map(async (name) => (await fetch(`${folder}/${name}`)).json()),
  ]);
  const [tokenizer, template] = [new Tokenizer(definition, config), new Template(config.chat_template)];
  const { bos_token, eos_token } = config;

  /** @type {(ids: number[], skipSpecial: boolean) => string} */
  const decode = (ids, skipSpecial) =>
    ids.length ? tokenizer.decode(ids, { skip_special_tokens: skipSpecial, clean_up_tokenization_spaces: false }) : "";

  return {
    bosId: tokenizer.token_to_id(bos_token),
    addedIds: [...tokenizer.get_added_tokens_decoder().keys()],
    /** @type {(text: string, addSpecial: boolean) => number[]} */
    encode: (text, addSpecial) => tokenizer.encode(text, { add_special_tokens: addSpecial }).ids,
    decode,
    /** @param {string} turns As JSON. */
    chat: (turns) =>
      template.render({ messages: JSON.parse(turns), add_generation_prompt: true, bos_token, eos_token }),
    // As JSON, which reaches Python far sooner than so many small arrays would.
    tokens: () =>
      JSON.stringify(
        Array.from({ length: tokenizer.get_vocab().size }, (_, id) => [tokenizer.id_to_token(id), decode([id], false)]),
      ),
  };
}
