// To the search engine, a hyphen splits a word, and a leading one means "without". Here both belong to a flag.
// The engine drops an escape, so a wildcard stands for each inner one.
{
  const asFlags = query => query.replace(/(^|\s)-+/g, "$1").replaceAll("-", "*");
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message, ...rest) {
    post.call(this, typeof message?.data === "string" ? { ...message, data: asFlags(message.data) } : message, ...rest);
  };
}
