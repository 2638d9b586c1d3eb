import { replaceText, showOffers, textEditor } from "cell_text";

const PAUSE_MS = 300;

export default {
  template: `<div class="field-text" @click="offer"></div>`,
  props: { text: String, label: String, place: Object, isSql: Boolean, isLong: Boolean, isLocked: Boolean, isName: Boolean },
  mounted() {
    this.was = this.text;
    this.view = textEditor(this.$el, {
      ...this.$props,
      place: () => this.place,
      onEnter: this.isLong ? null : this.send,
      onBlur: this.send,
      // A name is carried through to its users, so it is sent only when it is whole.
      onChange: () => {
        clearTimeout(this.timer);
        if (!this.isName) this.timer = setTimeout(this.send, PAUSE_MS);
      },
    });
  },
  unmounted() {
    this.view.destroy();
  },
  methods: {
    offer() {
      if (!this.isLocked && !this.isSql) showOffers(this.view);
    },
    send() {
      const text = this.view.state.doc.toString();
      if (text !== this.was) this.$emit("edit", { text, was: this.was });
      this.was = text;
    },
    show(text) {
      // What is being typed stays. The server will refuse it, as `was` is then out of date.
      if (this.view.state.doc.toString() !== this.was) return;
      this.was = text;
      replaceText(this.view, text);
    },
  },
};
